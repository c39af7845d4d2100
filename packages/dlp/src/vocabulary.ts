/**
 * The words that tell what a value is, in lower case with their separators left out. A label is looked up by its last
 * words, longest first: "customerPhone" is a phone, "phone_type" is nothing, and "page token" is not a token.
 */
export const VOCABULARY = {
  ssn: "ssn ssan socsec socialsec socialsecurity socialsecuritycard seguro segurosocial",
  /** Has other meanings too, so only all nine digits count under it. */
  ssnHint: "ss social",
  /** Holds an SSN for most people, but an employer's number for a company. */
  taxId: "tin itin taxid taxpayerid taxidentification taxpayeridentification",
  governmentId: `passport passportid driverlicense driverslicense driverlicence driverslicence drivinglicence
    drivinglicense nationalid nationalidentity nationalidentification nationalinsurance nino socialinsurance
    governmentid idcard identitycard aadhaar aadhar cpf curp pesel bsn personnummer codicefiscale nhs medicare
    medicareid medicaidid`,
  card: `card creditcard debitcard cc ccn ccnum ccnumber cardnum cardno cardnumber pan primaryaccount visa mastercard
    amex maestro kreditkarte kartennummer tarjeta carte`,

  password: "password passwd pwd pass pw passphrase passcode passwort storepass keypass srcstorepass deststorepass",
  secret: `secret apikey appkey applicationkey accesskey secretkey privatekey authkey accountkey masterkey adminkey
    signingkey encryptionkey sessionkey servicekey subscriptionkey sharedkey presharedkey psk hmackey rolekey
    secretkeybase clientkeydata secretstring credential authorization accesstoken refreshtoken authtoken apitoken
    bearertoken sessiontoken secrettoken privatetoken bottoken`,
  /** A credential more often than not, but also the word for many an opaque id. */
  token: "token auth pat",
  /** Opaque, and no credential of the reader's. */
  cursor: `cursor marker next after before page paging pagination continuation nextlink deltalink nexttoken pagetoken
    pagingtoken paginationtoken continuationtoken continuetoken cursortoken synctoken deltatoken skiptoken resumetoken
    resumptiontoken scrolltoken starttoken startingtoken previoustoken prevtoken forwardtoken backwardtoken
    offsettoken aftertoken beforetoken batchtoken changetoken querytoken searchtoken resulttoken resultstoken
    idempotencytoken clienttoken requesttoken csrftoken xsrftoken verificationtoken authenticitytoken locktoken
    canceltoken cancellationtoken devicetoken pushtoken publictoken keytoken publishabletoken trackingtoken
    amzsecuritytoken amzcredential`,

  /** Numbers that people write in groups, as they do SSNs and cards. */
  reference: `order invoice tracking shipment parcel waybill awb part sku serial model catalog catalogue isbn ean upc
    gtin barcode imei iccid ticket confirmation booking reservation receipt po ref reference version build docket`,
  /** Numbers that machines make. */
  id: `id uid uuid guid gid sid pk fk identifier snowflake transaction txn trace span seq sequence offset nonce seed
    hash checksum crc etag inode ts time timestamp epoch at created updated modified date ms ns micros nanos
    size bytes count total sum amount balance duration max min`,

  /** Of a person, a firm or a thing. */
  name: "name displayname",
  personName: `fullname firstname lastname givenname familyname surname forename middlename maidenname realname
    legalname fname lname fn cn customer patient employee applicant candidate holder accountholder cardholder
    customername patientname employeename applicantname candidatename contactname clientname membername personname
    studentname holdername cardholdername`,
  email: "email mail emailaddress mailaddress emailaddr",
  phone: "phone telephone tel mobile cell cellphone mobilephone homephone phonenumber msisdn fax contactnumber",
  address: "address addr adr street streetaddress addressline line",
  homeAddress: "homeaddress residentialaddress privateaddress residence",
  birthDate: "dob birth birthdate birthday bday dateofbirth born",
  bankAccount: "iban bankaccount",
  pay: "salary wage income compensation creditscore",
  health: "diagnosis diagnoses medication allergy allergies bloodtype medicalcondition medicalrecord mrn",
  /** Marks a record as that of a firm or a place. */
  business: "rating cuisine cuisinetype openinghours operatinghours pricerange pricelevel placeid industry amenities",

  /** Holds more fields of the record around it. */
  group: `contact contactinfo contactinformation profile detail info information personal properties attribute field
    demographic billing shipping home work`,
  /** Names the field whose value comes beside it. */
  fieldName: "key label title fieldname column question property parameterkey system",
  /** Takes its meaning from the key above it, or from the field name beside it. */
  value: "",
};

/**
 * Endings that leave a label's meaning as it is: "ssn_value", "card no". Alone, they are the label `value`, as are the
 * type names that databases wrap a value in: `{"S": …}`, `{"$numberLong": …}`.
 */
export const FILLERS = `number num nbr no nr value val v digits text string str raw plain plaintext full formatted
  answer content data current new old primary main is was prod production dev staging live b base varchar char
  s n e int long rich display`;

/** Words before "name" that make it the name of something other than a person. */
export const THINGS = `file host user company business org organization account product project app service domain repo
  repository branch table bucket store hotel restaurant place vendor merchant bank team group channel event class`;
